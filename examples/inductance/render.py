"""Draws the flux density in the coaxial line, with a quarter cut away. Needs PyPI's vtk.

usage: render.py inductance.vtu inductance.png
"""

import sys

import vtk

BLUE_TO_YELLOW = [(0.27, 0.0, 0.33), (0.23, 0.32, 0.55), (0.13, 0.57, 0.55), (0.37, 0.79, 0.38), (0.99, 0.91, 0.14)]
MILLITESLA = (0.02, 2)

reader = vtk.vtkXMLUnstructuredGridReader(file_name=sys.argv[1])
quarter = vtk.vtkBox(bounds=(-1e-7, 1, -1, 1e-7, -1, 1))
kept = vtk.vtkExtractGeometry(implicit_function=quarter, extract_inside=False, extract_boundary_cells=True)
kept.SetInputConnection(reader.GetOutputPort())
surface = vtk.vtkDataSetSurfaceFilter(nonlinear_subdivision_level=3)
surface.SetInputConnection(kept.GetOutputPort())
edges = vtk.vtkExtractEdges()
edges.SetInputConnection(kept.GetOutputPort())

ramp = vtk.vtkColorTransferFunction()
for i, color in enumerate(BLUE_TO_YELLOW):
    ramp.AddRGBPoint(i / (len(BLUE_TO_YELLOW) - 1), *color)
colors = vtk.vtkLookupTable(number_of_table_values=32, table_range=MILLITESLA)
for i in range(32):
    colors.SetTableValue(i, *ramp.GetColor(i / 31), 1)
colors.SetScaleToLog10()

size = vtk.vtkArrayCalculator(function="1000 * mag(curl_u)", result_array_name="B")
size.AddVectorArrayName("curl_u")
size.SetInputConnection(surface.GetOutputPort())
field = vtk.vtkPolyDataMapper(lookup_table=colors, use_lookup_table_scalar_range=True)
field.InterpolateScalarsBeforeMappingOn()
field.SetInputConnection(size.GetOutputPort())
solid = vtk.vtkActor(mapper=field)
solid.GetProperty().SetAmbient(0.45)
solid.GetProperty().SetDiffuse(0.65)
lines = vtk.vtkPolyDataMapper(scalar_visibility=False)
lines.SetInputConnection(edges.GetOutputPort())
lines.SetResolveCoincidentTopologyToPolygonOffset()
lines.SetRelativeCoincidentTopologyLineOffsetParameters(0, -200)
outline = vtk.vtkActor(mapper=lines)
outline.GetProperty().SetColor(0.1, 0.1, 0.1)
outline.GetProperty().LightingOff()

legend = vtk.vtkScalarBarActor(lookup_table=colors, title="B in mT", number_of_labels=3, position=(0.86, 0.15))
legend.SetLabelFormat(" {:g}")
legend.SetVerticalTitleSeparation(15)
legend.SetWidth(0.08)
legend.SetHeight(0.7)
legend.UnconstrainedFontSizeOn()
for text in (legend.GetTitleTextProperty(), legend.GetLabelTextProperty()):
    text.SetColor(0, 0, 0)
    text.SetFontSize(18)
    text.ItalicOff()
    text.BoldOff()
    text.ShadowOff()

renderer = vtk.vtkRenderer(background=(1, 1, 1))
for actor in (solid, outline, legend):
    renderer.AddViewProp(actor)
camera = renderer.GetActiveCamera()
camera.SetPosition(1.2, -1, 1.1)
camera.SetViewUp(0, 0, 1)
renderer.ResetCamera()
camera.Zoom(1.45)
camera.SetWindowCenter(0.15, 0)
window = vtk.vtkRenderWindow(off_screen_rendering=True, size=(760, 500))
window.AddRenderer(renderer)
window.Render()
image = vtk.vtkWindowToImageFilter(input=window)
writer = vtk.vtkPNGWriter(file_name=sys.argv[2], compression_level=9)
writer.SetInputConnection(image.GetOutputPort())
writer.Write()
